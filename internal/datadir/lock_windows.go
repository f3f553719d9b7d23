package datadir

import (
	"os"
	"syscall"
)

func tryLock(*os.File) (holder int, taken bool, _ error) { return 0, false, ErrWindows }

func holderOf(*os.File) (holder int, taken bool, _ error) { return 0, false, ErrWindows }

func ownerOf(string) (user int, known bool) { return 0, false }

func kill(int, syscall.Signal) error { return ErrWindows }
