// Package rating is Weng and Lin's Plackett-Luce model, with OpenSkill's defaults. It is from "A Bayesian Approximation
// Method for Online Ranking", JMLR 12 (2011), algorithm 4.
package rating

import "math"

// Rating is a belief about a player's skill: its mean, and its standard deviation.
type Rating struct {
	Mu    float64 `json:"mu"`
	Sigma float64 `json:"sigma"`
}

// Initial is that of a player who has no matches.
var Initial = Rating{25, 25.0 / 3}

const (
	// beta is how much one performance varies, and tau how much skill may drift between two matches.
	beta = 25.0 / 6
	tau  = 25.0 / 300
	// kappa is the least share of its variance that a rating keeps.
	kappa = 1e-4
)

// Ordinal is a skill that the player almost surely has. A ladder is sorted by it.
func (r Rating) Ordinal() float64 { return r.Mu - 3*r.Sigma }

func (r Rating) variance() float64 { return r.Sigma*r.Sigma + tau*tau }

// Team is some players and their place. A lower place is better, and equal places tie.
type Team struct {
	Players []Rating
	Place   uint32
}

// Rate gives the players' ratings after a match, team by team.
func Rate(teams []Team) [][]Rating {
	n := len(teams)
	mus, variances, total := make([]float64, n), make([]float64, n), 0.0
	for i, team := range teams {
		for _, player := range team.Players {
			mus[i], variances[i] = mus[i]+player.Mu, variances[i]+player.variance()
		}
		total += variances[i] + beta*beta
	}
	c := math.Sqrt(total)

	// The model draws the places one by one. A team's field is those who were still in when its own was drawn.
	strengths, fields, ties := make([]float64, n), make([]float64, n), make([]float64, n)
	for i := range teams {
		strengths[i] = math.Exp((mus[i] - mus[0]) / c)
	}
	for q, drawn := range teams {
		for i, team := range teams {
			if team.Place >= drawn.Place {
				fields[q] += strengths[i]
			}
			if team.Place == drawn.Place {
				ties[q]++
			}
		}
	}

	rated := make([][]Rating, n)
	for i, team := range teams {
		surprise, information := 1/ties[i], 0.0
		for q, drawn := range teams {
			if drawn.Place <= team.Place {
				chance := strengths[i] / fields[q]
				surprise, information = surprise-chance/ties[q], information+chance*(1-chance)/ties[q]
			}
		}
		gamma := math.Sqrt(variances[i]) / c
		for _, player := range team.Players {
			v := player.variance()
			rated[i] = append(rated[i], Rating{player.Mu + v/c*surprise, math.Sqrt(v * max(1-gamma*v/total*information, kappa))})
		}
	}
	return rated
}
