package manifest

import (
	"maps"
	"slices"
)

// Admission finds the objects in a list that a webhook is asked about. It holds their positions by group and resource.
type Admission map[string]map[string][]int

// AdmissionOf indexes the objects. An API server never asks a webhook about a webhook's configuration.
func AdmissionOf(objects []*Object) Admission {
	a, kinds := Admission{}, KindsOf(objects)
	for i, o := range objects {
		if o.IsWebhook() {
			continue
		}
		group, resource := o.Group(), kinds.Resource(o)
		if a[group] == nil {
			a[group] = map[string][]int{}
		}
		a[group][resource] = append(a[group][resource], i)
	}
	return a
}

// Asked returns, in order, the positions of the objects that the webhook's rules name with one of the operations.
func (a Admission) Asked(webhook Map, operations ...string) []int {
	var found []int
	for _, rule := range List[Map](webhook, "rules") {
		if !RuleHas(rule, "operations", "*") && !RuleHas(rule, "operations", operations...) {
			continue
		}
		for _, resources := range named(a, rule, "apiGroups") {
			found = append(found, slices.Concat(named(resources, rule, "resources")...)...)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// named returns the entries that a list in a rule names.
func named[V any](entries map[string]V, rule Map, field string) []V {
	if RuleHas(rule, field, "*", "*/*") {
		return slices.Collect(maps.Values(entries))
	}
	var values []V
	for _, name := range List[string](rule, field) {
		values = append(values, entries[name])
	}
	return values
}

// RuleHas reports whether a list in a rule of a role or a webhook has any of the values.
func RuleHas(rule Map, field string, values ...string) bool {
	return slices.ContainsFunc(List[string](rule, field), func(v string) bool { return slices.Contains(values, v) })
}
