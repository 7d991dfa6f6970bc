package client

import (
	"fmt"

	"github.com/douki/douki/rng"
	"github.com/douki/douki/wire"
)

// maxVerifiedDraws bounds the draws kept for End, at 12 bytes each; later ones go unchecked.
const maxVerifiedDraws = 1 << 20

type draw struct{ index, bound, value uint32 }

func (d draw) GetIndex() uint32 { return d.index }
func (d draw) GetBound() uint32 { return d.bound }
func (d draw) GetValue() uint32 { return d.value }

// drawLog keeps the draws that the game was given, until End reveals the secret behind them.
type drawLog []draw

func (l *drawLog) add(drawn *wire.Drawn) {
	if len(*l) < maxVerifiedDraws {
		*l = append(*l, draw{drawn.Index, drawn.Bound, drawn.Value})
	}
}

func (l *drawLog) verify(commitment, secret []byte) error {
	if len(*l) == 0 && len(secret) == 0 {
		return nil
	}
	if err := rng.Verify(commitment, secret, *l); err != nil {
		return fmt.Errorf("%w: %w", ErrUnfairDraw, err)
	}
	return nil
}
