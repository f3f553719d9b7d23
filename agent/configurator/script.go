package configurator

import (
	"bytes"
	"io"
	"os"
	"path"
	"strings"
)

// scriptLimit tells a script from a program that only begins as one.
const scriptLimit = 1 << 20

// MendScripts undoes what Windows does to the scripts that a command names: it ends their lines with a carriage return, may
// begin them with a byte order mark, and does not make them executable.
func MendScripts(dir string, command []string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for word := range strings.FieldsSeq(strings.Join(command, " ")) { // as in sh -c "exec ./start.sh"
		if name := path.Clean(word); isScript(root, name) {
			if err := mendScript(root, name); err != nil {
				return err
			}
		}
	}
	return nil
}

func isScript(root *os.Root, name string) bool {
	if info, err := root.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > scriptLimit {
		return false
	}
	file, err := root.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 8))
	return path.Ext(name) == ".sh" || bytes.HasPrefix(bytes.TrimPrefix(head, byteOrderMark), []byte("#!"))
}

func mendScript(root *os.Root, name string) error {
	info, err := root.Stat(name)
	if err != nil {
		return err
	}
	err = edit{file: name, change: func(content []byte) ([]byte, error) {
		mended := bytes.ReplaceAll(bytes.TrimPrefix(content, byteOrderMark), []byte("\r\n"), []byte("\n"))
		if len(mended) == len(content) || bytes.IndexByte(content, 0) >= 0 {
			return nil, nil
		}
		return mended, nil
	}}.apply(root)
	if err != nil {
		return err
	}
	return root.Chmod(name, info.Mode()|0o100)
}
