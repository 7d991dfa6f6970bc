package main

import (
	"strconv"

	"github.com/douki/douki/examples/gold/generated"
	"github.com/douki/douki/game"
)

// A gem in Nakama's wallet is worth so much gold.
const gemPrice = 5

// Sell pays out only if the purse is saved without the gold.
func (zone) Sell(m *game.Match, p game.Player, _ *generated.Empty) (*generated.Empty, error) {
	hero := game.PlayerState[generated.Hero](m, p.Slot)
	if hero.Gold < gemPrice {
		return nil, game.Refusal("you have too little gold")
	}
	hero.Gold -= gemPrice
	m.SaveFirst()
	return nil, m.Pay(game.Payment{UserID: p.UserID, Amounts: game.Wallet{"gems": 1}, Note: "sold gold"})
}

func (zone) Buy(m *game.Match, p game.Player, _ *generated.Empty) (*generated.Empty, error) {
	return nil, m.Charge(game.Payment{UserID: p.UserID, Amounts: game.Wallet{"gems": 1}, Note: "bought gold"})
}

// Charged hands the gold over, wherever the buyer is by then.
func (zone) Charged(m *game.Match, p game.Player, charge game.Payment) error {
	hero := game.PlayerState[generated.Hero](m, p.Slot)
	if hero.News = charge.Refusal; charge.Refusal == "" {
		hero.Gold += gemPrice
	}
	return nil
}

// Give mails a coin.
func (zone) Give(m *game.Match, p game.Player, gift *generated.Gift) (*generated.Empty, error) {
	hero := game.PlayerState[generated.Hero](m, p.Slot)
	if hero.Gold == 0 {
		return nil, game.Refusal("your purse is empty")
	}
	hero.Gold--
	return nil, m.Send(game.Mail{UserID: gift.UserID, Data: []byte("1")})
}

// Mailed takes a number of coins, for a purse or for the ground.
func (zone) Mailed(m *game.Match, to game.Player, mail game.Mail) error {
	coins, err := strconv.ParseUint(string(mail.Data), 10, 16)
	if err != nil {
		return err
	}
	if to.Slot == 0 {
		scatter(m, int(coins))
	} else {
		game.PlayerState[generated.Hero](m, to.Slot).Gold += uint32(coins)
	}
	return nil
}
