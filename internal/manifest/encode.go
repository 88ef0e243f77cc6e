package manifest

import (
	"bytes"
	"errors"

	"go.yaml.in/yaml/v3"
)

// Encode returns the text of a file that people edit, below a header. Releases are printed by package emit.
func Encode(header string, value any) ([]byte, error) {
	text := bytes.NewBufferString(header)
	encoder := yaml.NewEncoder(text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(value), encoder.Close())
	return text.Bytes(), err
}
