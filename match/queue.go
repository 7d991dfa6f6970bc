package match

import (
	"errors"
	"fmt"
	"sync"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/internal/config/operator"
	"github.com/douki/douki/internal/preflight"
)

// queueClosed gives the function that says why the queue takes no tickets. The queue calls none of a studio's matchmaker hooks,
// so a server that has one must choose it. The function looks, and logs what it finds, once.
func (n *Node) queueClosed(settings operator.Settings, server nakamaConfig, initializer runtime.Initializer) func() error {
	return sync.OnceValue(func() error {
		switch settings.Queue {
		case "on":
			return nil
		case "off":
			return errors.New("the queue is closed by DOUKI_QUEUE")
		}
		where := preflight.MatchmakerHook(server.modules, initializer, settings.Matchmaker)
		if where == "" {
			return nil
		}
		err := fmt.Errorf("the queue is closed, since %s has a hook on Nakama's matchmaker (MatchmakerAdd, or matched) that it would bypass; "+
			"remove the hook, or set DOUKI_QUEUE to on or off", where)
		n.nakama.logger.Warn("Douki: %v", err)
		return err
	})
}
