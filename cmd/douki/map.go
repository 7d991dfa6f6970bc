package main

import (
	"errors"
	"fmt"
	"image/png"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/internal/config/parser"
	"github.com/douki/douki/internal/tiled"
	"github.com/douki/douki/sync/walls"
)

type mapCommands struct {
	Check mapCheck `cmd:"" help:"Say what is solid in a map, and draw it with the area that players can walk."`
}

type mapCheck struct {
	File   string `arg:"" help:"A .tmx, .tmj or .json file that Tiled saved."`
	Radius int32  `help:"The radius of a player's body, which the walkable area must fit."`
	Output string `short:"o" placeholder:"FILE" help:"Where the picture goes. The default is NAME.check.png in this folder."`
}

func (cmd mapCheck) Run(c *console) error {
	if cmd.Radius < 0 || cmd.Radius > walls.MaxRadius {
		return fmt.Errorf("--radius: %d is not from 0 to %d", cmd.Radius, walls.MaxRadius)
	}
	m, report, err := tiled.Read(cmd.File)
	if err != nil {
		return refusal(err)
	}
	c.print("Solid: %s", report.Rule)
	for _, layer := range report.Layers {
		noun := "object"
		if layer.Tiles {
			noun = "tile"
		}
		if layer.Solid == 0 {
			c.print("  %q: nothing", layer.Name)
		} else {
			c.print("  %q: %d of %s", layer.Name, layer.Solid, count(layer.All, noun))
		}
	}
	c.print("It has %s, %s and %s.", count(len(m.Walls.Walls()), "wall"), count(len(m.Spawns), "spawn point"), count(len(m.Objects), "object"))
	if doors := m.Walls.Doors(); len(doors) > 0 {
		c.print("Its doors are %q.", doors)
	}
	if m.Bounds != [4]int32{} {
		c.print("Its bounds are [%d, %d, %d, %d].", m.Bounds[0], m.Bounds[1], m.Bounds[2], m.Bounds[3])
	}
	for _, spawn := range m.Spawns {
		if m.Walls.Contains(aoi.Point{X: spawn[0], Y: spawn[1]}, 0) {
			report.Notes = append(report.Notes, fmt.Sprintf("the spawn point at %d, %d is in a wall", spawn[0], spawn[1]))
		}
	}
	for _, note := range report.Notes {
		c.note("warning: %s", note)
	}
	path := cmd.Output
	if path == "" {
		path = strings.TrimSuffix(filepath.Base(cmd.File), filepath.Ext(cmd.File)) + ".check.png"
	}
	if err := writeWhole(path, func(out io.Writer) error { return png.Encode(out, drawMap(m, cmd.Radius)) }); err != nil {
		return err
	}
	c.print("%s shows %s.", path, mapLegend)
	return nil
}

// refusal tells a file that is wrong from one that cannot be opened.
func refusal(err error) error {
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return err
	}
	return verdict{err}
}

func withMaps(presets parser.Presets, folder string) (parser.Presets, error) {
	found, err := tiled.Load(folder)
	if err == nil {
		presets, err = presets.WithMaps(found.Bounds())
	}
	if err != nil {
		return presets, refusal(err)
	}
	return presets, nil
}
