//go:build linux

package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// Result is what a program has printed, and how it ended.
type Result struct {
	Stdout, Stderr string
	// Code is the exit code, or -1 if the program was killed or still runs.
	Code int

	command string
}

func (r Result) String() string {
	return fmt.Sprintf("%s: exit code %d\n%s%s", r.command, r.Code, r.Stdout, r.Stderr)
}

// Process is a program that runs in the background.
type Process struct {
	sandbox        *Sandbox
	command        string
	stdout, stderr string
	pid, code      int
	done           chan struct{}
}

// Start starts a program, which is killed with its children at the end of the test.
func (s *Sandbox) Start(program string, args ...string) *Process {
	s.t.Helper()
	cmd, dir := s.Command(program, args...), s.t.TempDir()
	stdout, err := os.Create(filepath.Join(dir, "stdout"))
	s.must(err)
	defer stdout.Close()
	stderr, err := os.Create(filepath.Join(dir, "stderr"))
	s.must(err)
	defer stderr.Close()
	cmd.Stdout, cmd.Stderr = stdout, stderr
	// A test binary that times out runs no cleanup.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	s.must(cmd.Start())

	p := &Process{
		sandbox: s, command: program + " " + strings.Join(args, " "),
		stdout: stdout.Name(), stderr: stderr.Name(), pid: cmd.Process.Pid, done: make(chan struct{}),
	}
	go func() {
		_ = cmd.Wait() // The exit code tells.
		p.code = cmd.ProcessState.ExitCode()
		close(p.done)
	}()
	s.t.Cleanup(p.Kill)
	return p
}

// Running reports whether the program has not ended yet.
func (p *Process) Running() bool {
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

// Output returns what the program has printed so far.
func (p *Process) Output() Result {
	r := Result{Code: -1, command: p.command}
	if !p.Running() {
		r.Code = p.code
	}
	r.Stdout, r.Stderr = p.sandbox.Read(p.stdout), p.sandbox.Read(p.stderr)
	return r
}

// Wait waits for the program to end.
func (p *Process) Wait() Result {
	<-p.done
	return p.Output()
}

// Kill ends the program and its children.
func (p *Process) Kill() {
	if p.Running() {
		_ = syscall.Kill(-p.pid, syscall.SIGKILL) // It may have ended by itself since.
	}
	<-p.done
}
