package agent

import (
	"io"
	"os"
	"path"
	"regexp"
	"strings"
	"syscall"
)

const shells = `(a|ba|da|k|z)?sh`

var (
	shellName   = regexp.MustCompile(`^` + shells + `$`)
	shellScript = regexp.MustCompile(`^#!.*[/ ]` + shells + `\s`)
)

// Shell returns one that is there if the command is a shell or its script, and otherwise "".
func (l Launch) Shell() string {
	switch command := l.Variant.Command; {
	case len(command) == 0:
	case shellName.MatchString(path.Base(command[0])):
		return command[0]
	case path.Ext(command[0]) == ".sh", shellScript.Match(l.headOf(command[0])):
		return "/bin/sh"
	}
	return ""
}

// headOf returns the beginning of a program among the server's files, or nothing.
func (l Launch) headOf(program string) []byte {
	root, err := os.OpenRoot(l.Dir)
	if err != nil {
		return nil
	}
	defer root.Close()
	file, err := root.OpenFile(strings.TrimPrefix(program, l.Variant.DataDirectory+"/"), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	head := make([]byte, 128)
	n, _ := io.NewSectionReader(file, 0, int64(len(head))).Read(head)
	return head[:n]
}
