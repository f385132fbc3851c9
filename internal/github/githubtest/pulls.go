package githubtest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"
)

// Comment is one on the pull request.
type Comment struct {
	ID   int64  `json:"id"`
	Body string `json:"body"`
	User `json:"user"`
}

// User is a comment's author.
type User struct {
	Login string `json:"login"`
}

// Comments returns the comments, oldest first.
func (s *Server) Comments() []Comment { return snapshot(s, &s.comments) }

// AddComment comments as login.
func (s *Server) AddComment(login, body string) {
	s.locked(func() { s.comments = append(s.comments, &Comment{s.nextID(), body, User{login}}) })
}

// SetLogin names the token's owner: an app if it ends in "[bot]", else a person.
func (s *Server) SetLogin(login string) { s.locked(func() { s.login = login }) }

// SetChangedFiles says what the pull request changes.
func (s *Server) SetChangedFiles(paths ...string) { s.locked(func() { s.files = paths }) }

func (s *Server) routePulls(mux *http.ServeMux) {
	pull, comments := fmt.Sprintf("%s/pulls/%d", repoPath, PullRequest), fmt.Sprintf("%s/issues/%d/comments", repoPath, PullRequest)
	mux.HandleFunc("GET "+pull, func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, map[string]map[string]string{"head": {"sha": HeadSHA}})
	})
	mux.HandleFunc("GET "+pull+"/files", func(w http.ResponseWriter, r *http.Request) {
		files := []map[string]string{}
		for _, path := range page(w, r, s.files[:min(len(s.files), 3000)]) {
			files = append(files, map[string]string{"filename": path, "status": "modified"})
		}
		reply(w, http.StatusOK, files)
	})
	mux.HandleFunc("GET "+comments, func(w http.ResponseWriter, r *http.Request) {
		reply(w, http.StatusOK, page(w, r, s.comments))
	})
	mux.HandleFunc("POST "+comments, func(w http.ResponseWriter, r *http.Request) {
		if body, ok := commentBody(w, r); ok {
			c := &Comment{s.nextID(), body, User{s.login}}
			s.comments = append(s.comments, c)
			reply(w, http.StatusCreated, c)
		}
	})
	// As on GitHub, a token that may write can edit anyone's comment.
	mux.HandleFunc("PATCH "+repoPath+"/issues/comments/{id}", func(w http.ResponseWriter, r *http.Request) {
		i := slices.IndexFunc(s.comments, func(c *Comment) bool { return c.ID == pathID(r) })
		if i < 0 {
			refuse(w, http.StatusNotFound, "Not Found")
		} else if body, ok := commentBody(w, r); ok {
			s.comments[i].Body = body
			reply(w, http.StatusOK, s.comments[i])
		}
	})
	mux.HandleFunc("GET /user", func(w http.ResponseWriter, _ *http.Request) {
		if strings.HasSuffix(s.login, "[bot]") {
			refuse(w, http.StatusForbidden, "Resource not accessible by integration")
			return
		}
		reply(w, http.StatusOK, User{s.login})
	})
	mux.HandleFunc("POST /graphql", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, map[string]map[string]User{"data": {"viewer": {s.login}}})
	})
}

func commentBody(w http.ResponseWriter, r *http.Request) (string, bool) {
	c, ok := decode[Comment](w, r)
	if ok && (c.Body == "" || utf8.RuneCountInString(c.Body) > 65536) {
		refuse(w, http.StatusUnprocessableEntity, "Body is blank or too long (maximum is 65536 characters)")
		return "", false
	}
	return c.Body, ok
}
