package stack

import "github.com/prometheus/procfs"

// PeakMemory is the most bytes that a process has had resident. It needs Linux.
func PeakMemory(pid int) (uint64, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return 0, err
	}
	status, err := process.NewStatus()
	return status.VmHWM, err
}

// ProcessorSeconds is the time that a process has spent running. It needs Linux.
func ProcessorSeconds(pid int) (float64, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return 0, err
	}
	stat, err := process.Stat()
	return stat.CPUTime(), err
}
