package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/heroiclabs/nakama-common/rtapi"
)

var querySyntax = regexp.MustCompile(`[-+=&|><!(){}\[\]^"~*?:\\/ ]`)

// Matchmake waits until Nakama's matchmaker has grouped this user with others who asked for the
// same preset. The server needs `matchmaker` in DOUKI_HOOKS. Cancelling ctx leaves the queue.
func (c *Client) Matchmake(ctx context.Context, preset string, minPlayers, maxPlayers int32) (Ref, error) {
	var s *socket
	err := c.authorized(ctx, func(authorization string) error {
		return c.anyNode(ctx, func(address string) (err error) {
			s, err = c.dial(ctx, address, authorization, new(meter))
			return err
		}, func(err error) bool { return !answered(err) })
	})
	if err != nil {
		return Ref{}, fmt.Errorf("matchmaking: %w", err)
	}
	defer s.close()
	defer context.AfterFunc(ctx, s.cut)()
	id, err := awaitMatched(s, &rtapi.MatchmakerAdd{
		MinCount:         minPlayers,
		MaxCount:         maxPlayers,
		Query:            "+properties.douki:" + querySyntax.ReplaceAllString(preset, `\$0`),
		StringProperties: map[string]string{"douki": preset},
	})
	if err != nil {
		return Ref{}, fmt.Errorf("matchmaking: %w", cmp.Or(ctx.Err(), err))
	}
	return Ref{ID: id}, nil
}

func awaitMatched(s *socket, request *rtapi.MatchmakerAdd) (matchID string, err error) {
	err = s.write(&rtapi.Envelope{Cid: "1", Message: &rtapi.Envelope_MatchmakerAdd{MatchmakerAdd: request}})
	for err == nil {
		var envelope *rtapi.Envelope
		envelope, err = s.read()
		switch matched := envelope.GetMatchmakerMatched(); {
		case envelope.GetError() != nil:
			return "", errors.New(envelope.GetError().GetMessage())
		case matched.GetMatchId() != "":
			return matched.GetMatchId(), nil
		case matched != nil:
			return "", errors.New("the server made no Douki match: check the preset's name, and that DOUKI_HOOKS has matchmaker")
		}
	}
	return "", err
}
