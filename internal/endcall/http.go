package endcall

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
)

const (
	maxAnswerBytes = 4096
	urlTimeout     = 30 * time.Second
)

// ToURL posts to a web service, with a signature that covers the time and the body.
func ToURL(target, secret string) Target {
	// A redirect would turn the POST into a GET, whose success would lose the call.
	client := &http.Client{Timeout: urlTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return func(ctx context.Context, payload []byte) error {
		now := time.Now().Unix()
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write(append(fmt.Appendf(nil, "%d.", now), payload...))
		return post(ctx, client, target, http.Header{"Douki-Signature": {fmt.Sprintf("t=%d,v1=%x", now, mac.Sum(nil))}}, payload)
	}
}

func post(ctx context.Context, client *http.Client, target string, header http.Header, payload []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target, bytes.NewReader(payload))
	if err != nil {
		return withoutURL(err)
	}
	request.Header = header
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return withoutURL(err)
	}
	defer func() { _ = response.Body.Close() }()
	answer, _ := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes)) // The status decides.
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("HTTP %d: %.300s", response.StatusCode, bytes.TrimSpace(answer))
	}
	return nil
}

// withoutURL keeps a key or a password out of the log.
func withoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}
