package configurator

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var (
	byteOrderMark = []byte("\ufeff")
	// propertyLine is a comment, or an entry with its key and the lines that continue it.
	propertyLine = regexp.MustCompile(`[ \t\f]*(?:[#!][^\r\n]*|([^=:\s\\]*)(?:\\\r\n|\\(?s:.)|\\\z|[^\r\n\\])*)(?:\r\n?|\n|\z)`)
)

// property returns a key's last value, with no escapes undone.
func property(content []byte, key string) (value string, present bool) {
	for _, line := range propertyLine.FindAllSubmatch(bytes.TrimPrefix(content, byteOrderMark), -1) {
		if string(line[1]) == key {
			_, rest, _ := strings.Cut(string(line[0]), key)
			value, present = strings.Trim(rest, "=: \t\f\r\n"), true
		}
	}
	return value, present
}

func propertyIsOn(content []byte, key string) bool {
	value, _ := property(content, key)
	return strings.EqualFold(value, "true")
}

const statusProperty = "enable-status"

func ignoresPings(content []byte) bool {
	_, set := property(content, statusProperty)
	return set && !propertyIsOn(content, statusProperty)
}

// setProperties leaves every other byte alone, since Minecraft takes two encodings.
// The values go last, where they outrank any other spelling of their keys, and need no escapes.
func setProperties(content []byte, values map[string]string) []byte {
	var edited bytes.Buffer
	content = bytes.TrimPrefix(content, byteOrderMark) // Java would take it for part of the first key
	for _, line := range propertyLine.FindAllSubmatch(content, -1) {
		if _, replaced := values[string(line[1])]; !replaced {
			edited.Write(line[0])
		}
	}
	if edited.Len() > 0 && !bytes.HasSuffix(edited.Bytes(), []byte("\n")) {
		edited.WriteByte('\n')
	}
	if bytes.HasSuffix(bytes.TrimSuffix(edited.Bytes()[:max(0, edited.Len()-1)], []byte("\r")), []byte(`\`)) {
		edited.WriteByte('\n') // ends a trailing line continuation, which would swallow our first entry
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		fmt.Fprintf(&edited, "%s=%s\n", key, values[key])
	}
	return edited.Bytes()
}
