//go:build unix

package cli

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
)

func TestSignalDuringADownload(t *testing.T) {
	for signal, code := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 130, syscall.SIGKILL: -1} {
		t.Run(signal.String(), func(t *testing.T) {
			p := newProject(t, storeChart, storeProvider)
			p.run(buildStore...)
			object, halfway := configMap("a", "a: whole"), make(chan bool, 1)
			var asked atomic.Bool
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if asked.Swap(true) {
					fmt.Fprint(w, object)
					return
				}
				fmt.Fprint(w, object[:len(object)-3])
				halfway <- http.NewResponseController(w).Flush() == nil
				<-r.Context().Done()
			}))
			defer server.Close()
			p.write(files{providerFile: chartSource + "  - manifests: ['" + server.URL + "/a.yaml']\n"})
			before, cmd := p.tree(".."), p.start(buildStore...)
			<-halfway
			must(0, cmd.Process.Signal(signal))
			p.same(code, wait(cmd).code)
			p.same(before, p.tree(".."))
			p.run(buildStore...)
			p.contains(p.read(components), "a: whole")
		})
	}
}

func TestInterruptEndsWorkThatNeverReturns(t *testing.T) {
	p := newProject(t, files{providerFile: "sources: [{manifests: [pipe]}]\n"})
	must(0, syscall.Mkfifo(p.path("providers/store/pipe"), 0o644))
	cmd := p.start(buildStore...)
	// This returns once the build has begun to read.
	defer must(os.OpenFile(p.path("providers/store/pipe"), os.O_WRONLY, 0)).Close()
	must(0, cmd.Process.Signal(os.Interrupt))
	p.same(result{stderr: "pkgctl: interrupted\n", code: 130}, wait(cmd))
}

// visible leaves out the hidden files of unfinished writes, which clusterctl passes over too.
func visible(tree files) files {
	maps.DeleteFunc(tree, func(name, _ string) bool { return strings.Contains(name, "/.") })
	return tree
}

func TestKillWhileWriting(t *testing.T) {
	p := newProject(t, storeChart, files{"chart/templates/large.yaml": "{{ range until 8 }}\n---\n" + configMap("n{{ . }}", `a: {{ repeat 400000 "x" }}`) + "{{ end }}"})
	args := func(colour string) []string {
		return slices.Concat(buildStore, []string{"--chart", "chart", "--name", "store", "--set", "colour=" + colour})
	}
	p.run(args("new")...)
	after := p.tree("release")
	for _, moment := range []string{"", "addon-components.yaml", "install.yaml", "notes.md"} {
		p.run(args("old")...)
		before, cmd, ended := p.tree("release"), p.start(args("new")...), make(chan result, 1)
		go func() { ended <- wait(cmd) }()
		for len(ended) == 0 {
			if _, err := os.Stat(p.path("release/addon-store/.v0.1.0.new/" + moment)); err == nil {
				_ = cmd.Process.Kill() // It may have ended since.
				break
			}
		}
		t.Logf("at %q: exit code %d", moment, (<-ended).code)
		if got := visible(p.tree("release")); !maps.Equal(got, before) {
			p.same(after, got)
		}
	}
	p.run(args("new")...)
	p.same(after, p.tree("release"))
}

func TestBuildsAtOnce(t *testing.T) {
	p := newProject(t)
	url := p.serve(files{"a.yaml": configMap("a", "a: b")}).URL
	sources := fmt.Sprintf("sources: [{git: '%s', chart: chart}, {manifests: ['%s/a.yaml']}]\n", p.repository(storeChart), url)
	p.write(files{providerFile: sources, "providers/shop/provider.yaml": sources, "../home/.cluster-api/clusterctl.yaml": "MINE: kept\n"})
	atOnce := func(commands ...string) {
		var running []*exec.Cmd
		for _, command := range commands {
			running = append(running, p.start(strings.Fields(command)...))
		}
		for _, cmd := range running {
			p.succeeded(cmd)
		}
	}
	atOnce("build store --version v0.1.0", "build store --version v0.1.0", "build --version v0.2.0", "build shop --version v0.3.0")
	atOnce("config store --write", "config shop --write", "config store --write")

	p.same("0.1=v1beta2 0.2=v1beta2 0.3=v1beta2", p.series("metadata.yaml"))
	newest := []string{"addon-store/v0.2.0/", "addon-shop/v0.3.0/"}
	p.contains(p.read("release/clusterctl.yaml"), newest...)
	p.contains(p.read("../home/.cluster-api/clusterctl.yaml"), append(newest, "MINE: kept\n")...)
	// One at a time: a build cannot list the series of one that has not ended.
	for _, dir := range must(filepath.Glob(p.path("release/addon-*/*"))) {
		p.run("verify", dir)
	}
	if r := wait(p.start("build", "--locked", "--version", "v0.3.0")); r.code != 0 || r.stderr != "" {
		t.Errorf("the lock files or the cache are not whole: %+v", r)
	}
	p.same(files{}, p.tree("../tmp"))
}
