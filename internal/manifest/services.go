package manifest

import "slices"

// Services finds the workloads behind the Services in a list of objects, without a search of the whole list for each.
type Services struct {
	objects []*Object
	byName  map[string][]*Object
	byLabel map[label][]int
}

type label struct{ key, value string }

// ServicesOf indexes the objects' Services and the labels of their long-running pods.
func ServicesOf(objects []*Object) Services {
	s := Services{objects, map[string][]*Object{}, map[label][]int{}}
	for i, o := range objects {
		switch {
		case o.Is("Service"):
			s.byName[o.Name()] = append(s.byName[o.Name()], o)
		case o.Is("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"):
			for _, l := range labelsAt(o, "spec", "template", "metadata", "labels") {
				s.byLabel[l] = append(s.byLabel[l], i)
			}
		}
	}
	return s
}

// Behind returns the positions of the workloads whose pods a Service selects, in order.
// With no namespace, all objects count as being in the same one.
func (s Services) Behind(namespace, name string) []int {
	elsewhere := func(o *Object) bool { return namespace != "" && o.Namespace() != namespace }
	at := slices.IndexFunc(s.byName[name], func(o *Object) bool { return !elsewhere(o) })
	if at < 0 {
		return nil
	}
	selector := labelsAt(s.byName[name][at], "spec", "selector")
	if len(selector) == 0 {
		return nil
	}
	rarest := slices.MinFunc(selector, func(a, b label) int { return len(s.byLabel[a]) - len(s.byLabel[b]) })
	return slices.DeleteFunc(slices.Clone(s.byLabel[rarest]), func(i int) bool {
		return elsewhere(s.objects[i]) || slices.ContainsFunc(selector, func(l label) bool {
			_, has := slices.BinarySearch(s.byLabel[l], i)
			return !has
		})
	})
}

func labelsAt(o *Object, path ...string) []label {
	var labels []label
	for key, value := range o.Labels(path...) {
		labels = append(labels, label{key, value})
	}
	return labels
}
