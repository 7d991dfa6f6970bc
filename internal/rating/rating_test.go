package rating

import (
	"encoding/json"
	"math"
	"os"
	"testing"
)

// The cases are duels, teams, free-for-alls and ties, as npm's openskill 5.0.1 rates them. testdata/openskill.mjs writes them.
func TestRateAgreesWithOpenSkill(t *testing.T) {
	data, err := os.ReadFile("testdata/openskill.json")
	var cases []struct {
		Teams []Team
		Rated [][]Rating
	}
	if err != nil || json.Unmarshal(data, &cases) != nil || len(cases) == 0 {
		t.Fatal("no cases: ", err)
	}
	for n, c := range cases {
		got := Rate(c.Teams)
		for i, team := range c.Rated {
			for j, want := range team {
				if !(math.Abs(got[i][j].Mu-want.Mu)+math.Abs(got[i][j].Sigma-want.Sigma) < 1e-9) {
					t.Errorf("case %d, team %d: got %v, want %v", n, i, got[i][j], want)
				}
			}
		}
	}
}
