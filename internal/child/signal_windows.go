package child

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

func setApart(attributes *syscall.SysProcAttr) {
	attributes.CreationFlags |= syscall.CREATE_NEW_PROCESS_GROUP
}

// Windows has no signals.
func send(process *os.Process, _ syscall.Signal) { _ = process.Kill() }

func sendToGroup(leader *os.Process, _ syscall.Signal) {
	_ = exec.Command("taskkill", "/f", "/t", "/pid", strconv.Itoa(leader.Pid)).Run()
}
