//go:build unix

package cli

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

var (
	cleanFiles = files{
		providerFile: "kubeVersion: '1.30'\n" + chartSource + "    valuesFiles: [values.yaml]\n  - manifests: [extra.yaml]\n" +
			"variables:\n  TAG:\n    default: '1.10'\n",
		"providers/store/values.yaml": "colour: |\n  grün\n  ${TAG}\n",
		"providers/store/extra.yaml":  configMap("a", "text: |\n    é\n    two") + "---\n" + configMap("b", "text: x"),
		"metadata.yaml":               metadataHead + "  - major: 0\n    minor: 0\n    contract: v1beta1\n",
	}
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	p := newProject(t, storeChart, cleanFiles)
	p.run(buildStore...)
	want := p.tree("release")
	p.contains(want[components], "${TAG:=1.10}", "grün")
	for name, save := range map[string]func(string) string{
		"CRLF":            strings.NewReplacer("\n", "\r\n").Replace,
		"byte-order mark": func(text string) string { return "\ufeff" + text },
		"UTF-16": func(text string) string {
			return must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text))
		},
		"comments":        func(text string) string { return "# Top.\n\n" + text + "# End." },
		"empty documents": func(text string) string { return "---\n# Nothing.\n---\n" + text + "---\n...\n" },
		"no quotes":       strings.NewReplacer("'", "").Replace,
		"anchors":         strings.NewReplacer("major: 0", "major: &zero 0", "minor: 0", "minor: *zero", "default: '1.10'", "<<: &d {default: '1.10'}").Replace,
		"List": strings.NewReplacer(configMap("b", "text: x"),
			`{"apiVersion": "v1", "kind": "List", "items": [{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "b"}, "data": {"text": "x"}}]}`).Replace,
	} {
		t.Log(name)
		for file, text := range cleanFiles {
			p.write(files{file: save(text)})
		}
		p.run(buildStore...)
		p.same(want, p.tree("release"))
		p.same("0.0=v1beta1 0.1=v1beta1", p.series("metadata.yaml"))
	}
}

func TestSlipsAreNamed(t *testing.T) {
	p := newProject(t, storeChart)
	for file := range cleanFiles {
		for text, cause := range map[string]string{"a:\n\tb: c\n": "tab", "a:\u00a0b\nc: d\n": "no-break space", "```yaml\na: b\n```\n": "Markdown fence"} {
			p.write(cleanFiles)
			p.write(files{file: text})
			p.refuses(buildStore, file, cause)
		}
	}
}

func TestRecordGainsASeries(t *testing.T) {
	p := newProject(t, storeChart, storeProvider)
	const entry = "  - major: 0\n    minor: 1\n    contract: v1beta2\n"
	head := "# Ours.\n" + metadataHead
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	for before, after := range map[string]string{
		head:                              head + entry,
		strings.TrimSpace(head) + " []\n": head + entry,
		strings.TrimSuffix(head, "releaseSeries:\n"): head + entry,
		crlf(head): crlf(head + entry),
	} {
		p.write(files{"metadata.yaml": before})
		p.run(buildStore...)
		p.same(after, p.read("metadata.yaml"))
	}
}
