package gametest

import (
	"github.com/douki/douki/internal/config/operator"
	"github.com/douki/douki/internal/room"
)

// remote is rules in another process, as `douki room` gives them. They bring their own presets and maps.
type remote interface {
	Settings() operator.Settings
	// Drive has all the calls that wait answered.
	Drive(*room.Room)
}
