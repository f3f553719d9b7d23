package freetext

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"spawner/api/wire"
	"spawner/internal/plaintext"
)

// framesCompared leaves out the bottom of a stack, which differs with the path that led to the same bug.
const framesCompared = 5

var (
	exceptionName = regexp.MustCompile(`(?:[a-z_][\w$]*\.)+[\w$]*(?:Exception|Error|Throwable)\b`)
	// javaFrame allows for a logger's prefix, and for a class loader, module or jar before the class.
	javaFrame = regexp.MustCompile(`(?:^|\]:?)\s*at (?:\S*/)?([\w$]+(?:\.[\w$<>-]+)+)\(`)
	// nativeFrame is the line of a JVM's own report that follows "Problematic frame".
	nativeFrame = regexp.MustCompile(`Problematic frame:\n# \w +(?:\d+%? +c\d +)?\[?([\w$.+-]+?)(?:\+0x\w+\] *([\w:~]*)|\()`)
	// generated matches the numbers in the names of lambdas and anonymous classes, which change from build to build.
	generated = regexp.MustCompile(`\$\d+`)
)

// trace is what tells one crash from another. It has no messages or line numbers, so it names no player and outlasts a new build.
type trace struct {
	exception string
	frames    []string
}

// traceOf reads the first text that has a trace.
func traceOf(texts []wire.Text) trace {
	for _, text := range texts {
		if native := nativeFrame.FindStringSubmatch(text.Body); native != nil {
			return trace{"the JVM crashed", []string{strings.TrimSpace(native[1] + " " + native[2])}}
		}
		// A report begins with its crash and goes on to other stacks, while output ends with it.
		if found := javaTraces(text.Body); len(found) > 0 && text.Name == Output {
			return found[len(found)-1]
		} else if len(found) > 0 {
			return found[0]
		}
	}
	return trace{}
}

// javaTraces returns the root cause of each exception in a text.
func javaTraces(text string) (found []trace) {
	var (
		heading string // the latest line since the last frame that names an exception
		current = -1
	)
	for line := range strings.Lines(text) {
		frame := javaFrame.FindStringSubmatch(line)
		if frame == nil {
			if current = -1; exceptionName.MatchString(line) {
				heading = line
			}
			continue
		}
		if heading != "" && !strings.Contains(heading, "Suppressed:") {
			if strings.Contains(heading, "Caused by:") && len(found) > 0 {
				found = found[:len(found)-1]
			}
			found, current = append(found, trace{exception: exceptionName.FindString(heading)}), len(found)
		}
		if heading = ""; current >= 0 && len(found[current].frames) < framesCompared {
			found[current].frames = append(found[current].frames, generated.ReplaceAllString(frame[1], ""))
		}
	}
	return found
}

func (t trace) headline() string {
	if t.exception == "" {
		return ""
	}
	return plaintext.Head(t.exception+" at "+t.frames[0], 300)
}

func (t trace) id(crash wire.Crash) wire.TraceID {
	alike := []string{t.exception, strings.Join(t.frames, " ")}
	if t.exception == "" {
		ending, _, _ := strings.Cut(crash.Failure.Detail, " since ") // a silence is told with its time
		alike = []string{string(crash.Failure.Reason), ending}
	}
	digest := sha256.Sum256(fmt.Append(nil, crash.Group, alike))
	return wire.TraceID(fmt.Sprintf("%x", digest[:5]))
}
