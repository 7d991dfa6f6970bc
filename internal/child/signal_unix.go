//go:build unix

package child

import (
	"os"
	"syscall"
)

func setApart(attributes *syscall.SysProcAttr) { attributes.Setpgid = true }

// Signalling fails only when the process has already gone.
func send(process *os.Process, signal syscall.Signal) {
	_ = process.Signal(signal)
	_ = process.Signal(syscall.SIGCONT) // A frozen process would never see it.
}

func sendToGroup(leader *os.Process, signal syscall.Signal) { _ = syscall.Kill(-leader.Pid, signal) }
