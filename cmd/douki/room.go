package main

import "github.com/douki/douki/internal/rehearsal"

type roomCommand struct{}

func (roomCommand) Run(c *console) error { return rehearsal.Run(c.in, c.out) }
