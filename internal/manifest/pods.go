package manifest

// PodSpecs returns every pod spec in the object. It goes by shape, so it finds those in custom resources too.
func (o *Object) PodSpecs() []Map {
	if o.Is("CustomResourceDefinition") {
		return nil
	}
	return podSpecs(o.Body, nil)
}

func podSpecs(value any, found []Map) []Map {
	switch v := value.(type) {
	case Map:
		if len(Containers(v)) > 0 {
			return append(found, v)
		}
		for _, key := range Keys(v) {
			found = podSpecs(v[key], found)
		}
	case []any:
		for _, item := range v {
			found = podSpecs(item, found)
		}
	}
	return found
}

// Containers returns the init containers and the containers of a pod spec.
func Containers(podSpec Map) []Map {
	return append(List[Map](podSpec, "initContainers"), List[Map](podSpec, "containers")...)
}

// Containers returns the containers of every pod spec in the object.
func (o *Object) Containers() []Map {
	var containers []Map
	for _, podSpec := range o.PodSpecs() {
		containers = append(containers, Containers(podSpec)...)
	}
	return containers
}
