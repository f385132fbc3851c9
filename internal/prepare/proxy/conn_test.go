package proxy

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/yamux"
)

// The real listeners are multiplexed streams, whose Close and deadlines differ from TCP's.
func TestMultiplexedStreams(t *testing.T) {
	const size = 1 << 20
	s := server(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, size)) })
	r := start(t, Config{}, nil, routes{publicIP + ":80": s})
	config := yamux.DefaultConfig()
	config.LogOutput = io.Discard
	a, b := net.Pipe()
	host, _ := yamux.Server(a, config)
	sandbox, _ := yamux.Client(b, config)
	defer sandbox.Close()
	served := make(chan struct{})
	go func() { r.Serve(host); close(served) }()
	ask := func(text string) net.Conn {
		c, err := sandbox.Open()
		if err != nil {
			t.Fatal(err)
		}
		_ = c.SetDeadline(time.Now().Add(10 * time.Second))
		_, _ = io.WriteString(c, text)
		return c
	}
	for _, text := range []string{request("GET http://public.test/"), request("CONNECT public.test:80") + request("GET /")} {
		c := ask(text)
		if got, err := io.ReadAll(c); err != nil || strings.Count(string(got), "\x00") != size {
			t.Errorf("%q: %d bytes, %v", text, len(got), err)
		}
		c.Close()
	}
	// A slot that was not given back would stall this.
	for range maxConnections + 1 {
		c := ask(request("CONNECT inner.corp.test:80"))
		if _, err := io.ReadAll(c); err != nil {
			t.Fatal(err)
		}
		c.Close()
	}
	_, _ = bufio.NewReader(ask(request("CONNECT public.test:80"))).ReadString('\n')
	r.Close()
	<-served
}
