package proxy

import (
	"context"
	"io"
	"net"
	"sync"
	"time"
)

// conn is a connection that ends with the Proxy.
type conn struct {
	net.Conn
	release func()
}

func (p *Proxy) own(c net.Conn, released func()) net.Conn {
	stop := context.AfterFunc(p.ctx, func() { _ = end(c) })
	return &conn{c, sync.OnceFunc(func() { stop(); released() })}
}

// end sets a deadline too, because closing a multiplexed stream does not wake its reader.
func end(c net.Conn) error {
	_ = c.SetReadDeadline(time.Unix(1, 0))
	return c.Close()
}

func (c *conn) Close() error {
	defer c.release()
	return end(c.Conn)
}

func (c *conn) CloseWrite() error { return closeWrite(c.Conn) }

func closeWrite(c net.Conn) error {
	if half, ok := c.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return c.Close()
}

// splice copies both ways, passing on half-closes, and closes both connections.
func splice(client, server net.Conn) {
	closeBoth := func() { _, _ = client.Close(), server.Close() }
	defer closeBoth()
	pass := func(to net.Conn, from io.Reader) {
		if _, err := io.Copy(to, from); err != nil || closeWrite(to) != nil {
			closeBoth()
		}
	}
	var wg sync.WaitGroup
	wg.Go(func() { pass(server, client) })
	pass(client, server)
	wg.Wait()
}

// listener has at most maxConnections open, and ends with the Proxy.
type listener struct {
	net.Listener
	proxy *Proxy
	slots chan struct{}
	stop  func() bool
}

func (p *Proxy) bound(l net.Listener) net.Listener {
	return &listener{l, p, make(chan struct{}, maxConnections), context.AfterFunc(p.ctx, func() { _ = l.Close() })}
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case l.slots <- struct{}{}:
	case <-l.proxy.ctx.Done():
		return nil, net.ErrClosed
	}
	c, err := l.Listener.Accept()
	if err != nil {
		<-l.slots
		return nil, err
	}
	return l.proxy.own(c, func() { <-l.slots }), nil
}

func (l *listener) Close() error {
	l.stop()
	return l.Listener.Close()
}

// single is a listener that delivers one connection.
type single struct {
	net.Conn
	taken bool
}

func (s *single) Accept() (net.Conn, error) {
	if s.taken {
		return nil, net.ErrClosed
	}
	s.taken = true
	return s.Conn, nil
}

func (s *single) Close() error   { return nil }
func (s *single) Addr() net.Addr { return s.LocalAddr() }
