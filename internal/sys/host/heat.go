package host

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/tare/tare/internal/sys/procfs"
)

// The sources of power. Where it is unknown, the source is empty.
const (
	Mains   = "mains"
	Battery = "battery"
)

// Power returns what the machine is running on.
func Power(root fs.FS) string {
	supplies, err := fs.ReadDir(root, "sys/class/power_supply")
	if err != nil {
		return ""
	}
	var doubtful, plugged bool
	for _, supply := range supplies {
		dir := "sys/class/power_supply/" + supply.Name()
		switch kind, status := procfs.Read(root, dir+"/type"), procfs.Read(root, dir+"/status"); {
		case procfs.Read(root, dir+"/scope") == "Device": // a mouse's
		case kind == "":
			doubtful = true
		case kind != "Battery" && kind != "UPS":
			plugged = plugged || procfs.Read(root, dir+"/online") == "1"
		case status == "Discharging":
			return Battery
		case status != "Charging" && status != "Full" && status != "Not charging":
			doubtful = true
		}
	}
	// A guest is seldom told of its host's battery.
	if hypervisor, _ := Hypervisor(root); !plugged && (doubtful || hypervisor != "") {
		return ""
	}
	return Mains
}

// Temperature returns the processor's highest reading in degrees Celsius.
func Temperature(root fs.FS) (celsius float64, ok bool) {
	// Only the processor's sensors are read: asking a disk can wake it.
	var files []string
	monitors, _ := fs.Glob(root, "sys/class/hwmon/*")
	for _, dir := range monitors {
		if slices.Contains([]string{"coretemp", "k10temp", "zenpower", "cpu_thermal"}, procfs.Read(root, dir+"/name")) {
			inputs, _ := fs.Glob(root, dir+"/temp*_input")
			files = append(files, inputs...)
		}
	}
	if len(files) == 0 {
		zones, _ := fs.Glob(root, "sys/class/thermal/thermal_zone*")
		for _, dir := range zones {
			kind := strings.ToLower(procfs.Read(root, dir+"/type"))
			if kind == "x86_pkg_temp" || strings.Contains(kind, "cpu") || strings.HasPrefix(kind, "soc") {
				files = append(files, dir+"/temp")
			}
		}
	}
	for _, file := range files {
		if thousandths, known := number(root, file); known && thousandths > 0 {
			celsius, ok = max(celsius, thousandths/1000), true
		}
	}
	return celsius, ok
}

// Throttles returns a count that rises each time that heat slows a core. Only
// Intel's processors keep one.
func Throttles(root fs.FS) (count int, ok bool) {
	dirs, _ := fs.Glob(root, cpuDir+"/cpu[0-9]*/thermal_throttle")
	var packages float64 // each core repeats its package's count
	for _, dir := range dirs {
		core, knownCore := number(root, dir+"/core_throttle_count")
		whole, knownWhole := number(root, dir+"/package_throttle_count")
		count, packages, ok = count+int(core), max(packages, whole), ok || knownCore || knownWhole
	}
	return count + int(packages), ok
}
