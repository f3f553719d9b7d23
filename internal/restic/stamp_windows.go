package restic

import "io/fs"

func stampOf(info fs.FileInfo) stamp {
	modified := info.ModTime().UnixNano()
	return stamp{mode: info.Mode(), size: info.Size(), modified: modified, changed: modified}
}

// syncDir has nothing to call on Windows.
func syncDir(string) error { return nil }
