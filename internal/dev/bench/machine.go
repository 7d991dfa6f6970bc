package bench

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

func describeMachine() string {
	model := "an unknown processor"
	if proc, err := procfs.NewDefaultFS(); err == nil {
		if cores, _ := proc.CPUInfo(); len(cores) > 0 {
			model = cmp.Or(cores[0].ModelName, model) // Not every architecture names it.
		}
	}
	return fmt.Sprintf("%d cores of %s; %s/%s; %s.", runtime.NumCPU(), model, runtime.GOOS, runtime.GOARCH, runtime.Version())
}

// cpuTime is the user and system time of all a process's threads, from the scheduler's own clock,
// which counts nanoseconds where /proc counts hundredths of a second.
func cpuTime(pid int) (time.Duration, error) {
	const schedulerClock = 2 // As clock_getcpuclockid(3) makes its ids.
	var t unix.Timespec
	if err := unix.ClockGettime(int32(^pid<<3|schedulerClock), &t); err != nil {
		return 0, fmt.Errorf("reading the CPU time of process %d: %w", pid, err)
	}
	return time.Duration(t.Nano()), nil
}

// stopwatch times work in this process: by the clock, or by its CPU time where that is less, as it
// is when the machine ran something else in between.
type stopwatch struct {
	began time.Time
	used  time.Duration
}

func startStopwatch() stopwatch {
	used, _ := cpuTime(os.Getpid()) // A process can always read its own.
	return stopwatch{time.Now(), used}
}

func (s stopwatch) read() time.Duration {
	now := startStopwatch()
	return min(now.began.Sub(s.began), now.used-s.used)
}

// childrenTime is the CPU time of each child of a process.
type childrenTime map[int]time.Duration

func readChildrenTime(parent int) childrenTime {
	times := childrenTime{}
	processes, _ := procfs.AllProcs() // Linux always has /proc.
	for _, p := range processes {
		if stat, err := p.Stat(); err != nil || stat.PPID != parent {
			continue // An error means that it has just exited.
		}
		if used, err := cpuTime(p.PID); err == nil {
			times[p.PID] = used
		}
	}
	return times
}

// since leaves out a child that has exited in the meantime.
func (c childrenTime) since(earlier childrenTime) (total time.Duration) {
	for pid, used := range c {
		total += used - earlier[pid]
	}
	return total
}
