//go:build !linux

package websocket

import (
	"errors"
	"net"
	"time"

	"github.com/douki/douki/internal/datagram"
)

// Without epoll there is no Server, so none of the rest is reached.
func newAlarms() (*alarms, error) { return nil, errors.ErrUnsupported }

type (
	alarms     struct{}
	poller     struct{}
	event      struct{}
	descriptor struct{}
)

func takeOver(net.Conn) (*socket, error)                         { return nil, errors.ErrUnsupported }
func (descriptor) read([]byte, time.Time) (int, time.Time, bool) { return 0, time.Time{}, false }
func (descriptor) write([]byte) int                              { return 0 }
func (descriptor) shutDown()                                     {}
func (descriptor) close()                                        {}
func (event) slot() int32                                        { return 0 }
func (event) isWritable() bool                                   { return false }
func (*poller) add(*socket) error                                { return errors.ErrUnsupported }
func (*poller) remove(*socket)                                   {}
func (*poller) watchWrites(*socket, bool)                        {}
func (*poller) ready(int) []event                                { return nil }
func (*poller) close()                                           {}
func (*alarms) watch(*poller, *datagram.Alarm)                   {}
func (*alarms) forget(*poller)                                   {}
func (*alarms) close()                                           {}
