// Gateway-key makes a gateway's key, and mints assertions with it for trying an enrolment out.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"github.com/go-jose/go-jose/v4"

	"roster.internal/contracts/assertion"
)

const usage = `usage:
  gateway-key new KEY_FILE GATEWAY[/LABEL]
      writes a private key to KEY_FILE, and prints the key set to enrol
  gateway-key mint KEY_FILE AUDIENCE PARTY_ID AUTH_VERSION OPERATION [PROJECT_ID]
      prints one assertion`

func main() {
	if err := run(os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(args []string, out io.Writer) error {
	switch {
	case len(args) == 3 && args[0] == "new":
		return newKey(args[1], args[2], out)
	case (len(args) == 6 || len(args) == 7) && args[0] == "mint":
		version, err := strconv.ParseUint(args[4], 10, 64)
		if err != nil {
			return fmt.Errorf("AUTH_VERSION: %q is not a whole number", args[4])
		}
		request := assertion.Request{Audience: args[2], Operation: assertion.Operation(args[5])}
		if len(args) == 7 {
			request.ProjectID = args[6]
		}
		return mint(args[1], assertion.Party{ID: args[3], AuthVersion: version}, request, out)
	}
	return errors.New(usage)
}

func newKey(path, id string, out io.Writer) error {
	key, err := assertion.GenerateKey(id)
	if err != nil {
		return err
	}
	// Never overwrite a key that may be in use.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(json.NewEncoder(file).Encode(key), file.Close()); err != nil {
		return err
	}
	return json.NewEncoder(out).Encode(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{key.Public()}})
}

func mint(path string, party assertion.Party, request assertion.Request, out io.Writer) error {
	document, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var key jose.JSONWebKey
	if err := json.Unmarshal(document, &key); err != nil {
		return fmt.Errorf("%s is not a JSON Web Key: %w", path, err)
	}
	minter, err := assertion.NewMinter(key)
	if err != nil {
		return err
	}
	token, err := minter.Mint(party, request, time.Now())
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(out, token)
	return err
}
