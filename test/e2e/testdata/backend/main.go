// Command backend is the pod of test/cases/aggregated: an aggregated API with no resources, and a webhook
// that labels what it admits.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"net/http"
)

func main() {
	http.HandleFunc("/apis/aggregated.example.com/v1", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"apiVersion": "v1", "kind": "APIResourceList", "groupVersion": "aggregated.example.com/v1",
			"resources": [{"name": "readings", "kind": "Reading", "verbs": ["get"]}]}`)
	})
	http.HandleFunc("/admit", func(w http.ResponseWriter, r *http.Request) {
		var review struct{ Request struct{ UID string } }
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		patch, _ := json.Marshal([]byte(`[{"op": "add", "path": "/metadata/labels/admitted", "value": "yes"}]`))
		fmt.Fprintf(w, `{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview",
			"response": {"uid": %q, "allowed": true, "patchType": "JSONPatch", "patch": %s}}`, review.Request.UID, patch)
	})
	log.Fatal(http.ListenAndServeTLS(":8443", "/tls/tls.crt", "/tls/tls.key", nil))
}
