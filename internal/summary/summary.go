// Package summary collects what a build changed and why, for the person who ran it.
package summary

import (
	"fmt"
	"slices"
	"strings"
)

// Topic is one kind of change.
type Topic struct {
	Verb string
	// Noun is singular, and takes an s in the plural.
	Noun string
	Why  string
}

// Line is a topic and what it applied to.
type Line struct {
	Topic
	Items []string
}

// Count returns a number with its noun, such as "5 RBAC objects".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Log is a list of lines in the order in which their topics came up. The zero value is empty.
type Log struct {
	Lines []Line
	seen  map[entry]bool
}

type entry struct {
	topic Topic
	item  string
}

// Add records that a topic applied to items. An item counts once.
func (l *Log) Add(topic Topic, items ...string) {
	for _, item := range items {
		if l.seen[entry{topic, item}] {
			continue
		}
		if l.seen == nil {
			l.seen = map[entry]bool{}
		}
		l.seen[entry{topic, item}] = true
		i := slices.IndexFunc(l.Lines, func(line Line) bool { return line.Topic == topic })
		if i < 0 {
			i, l.Lines = len(l.Lines), append(l.Lines, Line{Topic: topic})
		}
		l.Lines[i].Items = append(l.Lines[i].Items, item)
	}
}

// Append adds the lines of another log.
func (l *Log) Append(other *Log) {
	for _, line := range other.Lines {
		l.Add(line.Topic, line.Items...)
	}
}

// Wrap joins items with commas into lines of about width characters.
func Wrap(items []string, width int) []string {
	var lines []string
	for _, item := range items {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(item) < width && !strings.Contains(item, " ") {
			lines[last] += ", " + item
		} else {
			lines = append(lines, item)
		}
	}
	return lines
}
