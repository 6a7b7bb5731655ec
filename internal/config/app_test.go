package config

import (
	"strings"
	"testing"
)

func TestAppSettings(t *testing.T) {
	const account = "\ncommands: {account: 'acme-ci[bot]'}"
	for text, want := range map[string]string{
		"workflows: {app: {client-id: Iv1.ab, key-secret: KEY}}" + account:                                                        "",
		"workflows: {app: {key-secret: KEY}}" + account:                                                                           "client-id is missing",
		"workflows: {app: {client-id: Iv1}}" + account:                                                                            "key-secret is missing",
		"workflows: {app: {client-id: '${{ x }}', key-secret: KEY}}" + account:                                                    "client-id cannot be",
		"workflows: {app: {client-id: Iv1, key-secret: '-----BEGIN'}}" + account:                                                  "must be a secret's name",
		"workflows: {app: {client-id: Iv1, key-secret: github_key}}" + account:                                                    "must be a secret's name",
		"workflows: {app: {client-id: Iv1, key-secret: KEY}, container: {image: a, username: b, password-secret: KEY}}" + account: "cannot have the App's key",
		"workflows: {container: {image: '${{ vars.IMAGE }}'}}":                                                                    "no spaces or expressions",
		"workflows: {app: {client-id: Iv1, key-secret: KEY}, secrets: [key]}" + account:                                           "cannot have the App's key",
		"workflows: {app: {client-id: Iv1, key-secret: KEY}}":                                                                     "commands.account is missing",
		"workflows: {app: {client-id: Iv1, key-secret: KEY}}\ncommands: {account: acme}":                                          "my-app[bot]",
	} {
		var got string
		if _, err := Parse("c.yml", []byte(text)); err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) || want == "" && got != "" || strings.Contains(got, "BEGIN") {
			t.Errorf("%s\ngot %q, want %q", text, got, want)
		}
	}
}
