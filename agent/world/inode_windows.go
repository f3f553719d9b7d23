package world

import "io/fs"

func inodeOf(fs.FileInfo) (_ inode, shared, sparse bool) { return inode{}, false, false }
