// Package docs finds the examples in the project's Markdown, for the tests that try them.
package docs

import "regexp"

// Example is a fenced block.
type Example struct {
	Language, Text string
}

var fenced = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

// Examples returns a page's fenced blocks, in order.
func Examples(page string) []Example {
	var examples []Example
	for _, m := range fenced.FindAllStringSubmatch(page, -1) {
		examples = append(examples, Example{Language: m[1], Text: m[2]})
	}
	return examples
}
