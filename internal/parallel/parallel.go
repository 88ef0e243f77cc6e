// Package parallel maps over a list on all cores, with the result and the error that a plain loop would give.
package parallel

import (
	"cmp"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// Map returns the results of f in the order of items, or the error of the first item that failed.
func Map[T, R any](items []T, f func(T) (R, error)) ([]R, error) {
	results, errs := make([]R, len(items)), make([]error, len(items))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(len(items), runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(items); i = int(next.Add(1)) - 1 {
				results[i], errs[i] = f(items[i])
			}
		})
	}
	workers.Wait()
	return results, cmp.Or(errs...)
}

// Concat is Map for a function that returns lists.
func Concat[T, R any](items []T, f func(T) ([]R, error)) ([]R, error) {
	lists, err := Map(items, f)
	return slices.Concat(lists...), err
}

// Do runs steps side by side, and returns the error of the first one that failed.
func Do(steps ...func() error) error {
	_, err := Map(steps, func(step func() error) (struct{}, error) { return struct{}{}, step() })
	return err
}
