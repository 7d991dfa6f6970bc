//go:build !linux

package child

import "syscall"

// Only Linux tells a child that its parent has died.
func tie(*syscall.SysProcAttr, syscall.Signal) {}
