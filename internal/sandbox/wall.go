package sandbox

// Wall names one part of the isolation, as receipts and plans spell it.
type Wall string

// The walls.
const (
	NoNetwork         Wall = "no-network"
	NoCapabilities    Wall = "no-capabilities"
	NoNewPrivileges   Wall = "no-new-privileges"
	NoHostFiles       Wall = "no-host-files"
	NoHostEnvironment Wall = "no-host-environment"
	ReadOnlyImage     Wall = "read-only-image"
	Timeout           Wall = "timeout"
	LogLimit          Wall = "log-limit"

	PrivateUID  Wall = "private-uid"
	MemoryLimit Wall = "memory-limit"
	CPULimit    Wall = "cpu-limit"
	PidsLimit   Wall = "pids-limit"
	DiskLimit   Wall = "disk-limit"
	ShmLimit    Wall = "shm-limit"
)

// CoreWalls are those that no sandbox is without.
func CoreWalls() []Wall {
	return []Wall{NoNetwork, NoCapabilities, NoNewPrivileges, NoHostFiles, NoHostEnvironment, ReadOnlyImage, Timeout, LogLimit}
}
