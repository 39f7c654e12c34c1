// Checks checkpoints and proofs with Go's sumdb packages, which share no code with Cardhall.
// It reads one JSON case after another, and prints a line for each: "ok", or why not.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

// A case has a leaf for an inclusion proof, an old checkpoint for a consistency proof, or neither.
type testCase struct {
	Key        string
	Checkpoint string
	Leaf       []byte
	Index      int64 `json:",string"`
	Old        string
	Hashes     []tlog.Hash
}

func open(signed, key string) (tree tlog.Tree, err error) {
	verifier, err := note.NewVerifier(key)
	if err != nil {
		return tree, err
	}
	opened, err := note.Open([]byte(signed), note.VerifierList(verifier))
	if err != nil {
		return tree, err
	}
	lines := strings.Split(opened.Text, "\n")
	if len(lines) != 4 || lines[0] != verifier.Name() {
		return tree, errors.New("not a checkpoint of this log")
	}
	if tree.N, err = strconv.ParseInt(lines[1], 10, 64); err != nil {
		return tree, err
	}
	tree.Hash, err = tlog.ParseHash(lines[2])
	return tree, err
}

func check(c testCase) error {
	tree, err := open(c.Checkpoint, c.Key)
	if err != nil {
		return err
	}
	if c.Leaf != nil {
		return tlog.CheckRecord(c.Hashes, tree.N, tree.Hash, c.Index, tlog.RecordHash(c.Leaf))
	}
	if c.Old != "" {
		old, err := open(c.Old, c.Key)
		if err != nil {
			return err
		}
		return tlog.CheckTree(c.Hashes, tree.N, tree.Hash, old.N, old.Hash)
	}
	return nil
}

func main() {
	cases := json.NewDecoder(os.Stdin)
	for {
		var c testCase
		if err := cases.Decode(&c); err == io.EOF {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		if err := check(c); err != nil {
			fmt.Printf("%q\n", err)
		} else {
			fmt.Println("ok")
		}
	}
}
