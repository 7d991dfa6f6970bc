package bench

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

func describeMachine() string {
	model := "an unknown processor"
	info, _ := os.ReadFile("/proc/cpuinfo") // Not every architecture names its model there either.
	if found := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); found != nil {
		model = string(found[1])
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
	paths, _ := filepath.Glob("/proc/[0-9]*/stat") // The pattern is well formed.
	for _, path := range paths {
		stat, _ := os.ReadFile(path) // A process that has just exited has no fields.
		afterName := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
		if len(afterName) < 2 || afterName[1] != strconv.Itoa(parent) {
			continue
		}
		pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
		if used, err := cpuTime(pid); err == nil {
			times[pid] = used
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

// splitCores gives this process's cores: all of them, the first, and the others.
func splitCores() (all, first, others unix.CPUSet, err error) {
	if err = unix.SchedGetaffinity(0, &all); err != nil {
		return all, first, others, err
	}
	if all.Count() < 2 {
		return all, first, others, errors.New("capacity needs two cores: one for the server, and one for the bots")
	}
	core := 0
	for !all.IsSet(core) {
		core++
	}
	others = all
	first.Set(core)
	others.Clear(core)
	return all, first, others, nil
}

// pin confines every thread of a process. The second pass catches those born during the first.
func pin(pid int, cores unix.CPUSet) error {
	for range 2 {
		threads, err := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
		if err != nil {
			return err
		}
		for _, thread := range threads {
			id, _ := strconv.Atoi(thread.Name())
			if err := unix.SchedSetaffinity(id, &cores); err != nil && !errors.Is(err, unix.ESRCH) {
				return fmt.Errorf("pinning process %d: %w", pid, err)
			}
		}
	}
	return nil
}
