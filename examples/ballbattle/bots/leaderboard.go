package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/heroiclabs/nakama-common/api"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/douki/douki/client"
)

const (
	// The server writes the scores just after the round, so they may not all be there at first.
	scoresWait = 20 * time.Second
	pollEvery  = 100 * time.Millisecond
)

func printLeaderboard(ctx context.Context, serverURL string, user *client.Client) error {
	ctx, cancel := context.WithTimeout(ctx, scoresWait)
	defer cancel()
	var records []*api.LeaderboardRecord
	for len(records) < botCount {
		time.Sleep(pollEvery)
		list, err := readLeaderboard(ctx, serverURL, user)
		if err != nil {
			return fmt.Errorf("reading the leaderboard, which had %d of %d scores: %w", len(records), botCount, err)
		}
		records = list.Records
	}
	fmt.Println("Rank  Player      Mass")
	// Every node lists the records in this order, while each keeps ranks of its own.
	for i, record := range records {
		fmt.Printf("%4d  %-10s  %4d\n", i+1, record.Username.GetValue(), record.Score)
	}
	return nil
}

func readLeaderboard(ctx context.Context, serverURL string, user *client.Client) (*api.LeaderboardRecordList, error) {
	token, err := user.Token(ctx)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, serverURL+"/v2/leaderboard/ballbattle?limit=100", nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(response.Body)
	if err := errors.Join(err, response.Body.Close()); err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", response.Status, body)
	}
	list := &api.LeaderboardRecordList{}
	return list, protojson.Unmarshal(body, list)
}
