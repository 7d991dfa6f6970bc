package match

import (
	"context"

	"github.com/douki/douki/game"
)

// Mail sends a message to a character or a zone, wherever it is and whether or not it is awake. The rules' Mailed gets it once.
// An id, such as that of a purchase, makes the call safe to repeat for 30 days. It may be empty.
func (n *Node) Mail(ctx context.Context, id string, mail game.Mail) error {
	return n.api.Mail(ctx, id, mail)
}
