package configurator

import (
	"io/fs"

	"gopkg.in/yaml.v3"
)

// BungeeCord's forwarding has no secret of its own. BungeeGuard adds one: a proxy sends a token, and a server checks it.
const (
	tokenFile         = "plugins/BungeeGuard/token.yml"
	allowedTokensFile = "plugins/BungeeGuard/config.yml"
)

func jarsIn(files fs.FS) []string {
	servers, _ := fs.Glob(files, "*.jar") // the patterns are sound
	plugins, _ := fs.Glob(files, "plugins/*.jar")
	return append(plugins, servers...)
}

func (s Settings) token(content []byte) ([]byte, error) {
	return editYAML(content, func(document section) { document.set("token", yamlString(s.ForwardingSecret)) })
}

// allowedTokens drops any other token, or one that was replaced would go on opening a persistent server.
func (s Settings) allowedTokens(content []byte) ([]byte, error) {
	const key = "allowed-tokens"
	return editYAML(content, func(document section) {
		if old := document.own(key); old == nil || len(old.Content) != 1 || old.Content[0].Value != s.ForwardingSecret {
			document.set(key, yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{new(yamlString(s.ForwardingSecret))}})
		}
	})
}
