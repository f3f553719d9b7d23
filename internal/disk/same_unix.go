//go:build unix

package disk

import "syscall"

// Same says that two paths are known to lie on one file system.
func Same(a, b string) bool {
	var first, second syscall.Stat_t
	return syscall.Stat(a, &first) == nil && syscall.Stat(b, &second) == nil && first.Dev == second.Dev
}
