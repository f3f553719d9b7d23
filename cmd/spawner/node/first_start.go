package node

import (
	"cmp"
	"errors"
	"fmt"

	"spawner/controller/installation"
	"spawner/internal/auth"
	"spawner/internal/datadir"
)

func (c *controllerNode) settleSecrets() error {
	dir := c.config.DataDir
	if c.config.ResetAdminToken {
		if err := errors.Join(dir.AdminToken().Save(""), c.installation.ForgetAdminToken(c.ctx)); err != nil {
			return err
		}
		c.logger.Warn("the administrator's token is replaced", "file", dir.AdminToken())
	}
	return errors.Join(
		c.settleSecret(c.installation.DefaultSecret(), "SPAWNER_NETWORK_SECRET", c.config.Secret, dir.NetworkSecret()),
		c.settleSecret(c.installation.AdminToken(), "SPAWNER_ADMIN_TOKEN", c.config.AdminToken, dir.AdminToken()),
	)
}

// settleSecret never replaces a secret: the variable also serves client commands, so it may hold
// an old one or another network's. The file comes first, so that no crash leaves a secret that nobody knows.
func (c *controllerNode) settleSecret(secret installation.FirstSecret, variable, given string, file datadir.SecretFile) error {
	stored, err := secret.Hash(c.ctx)
	if err == nil && stored == nil {
		stored, err = c.offerSecret(secret, given, file)
	}
	switch {
	case err != nil || given == "":
		return err
	case stored.Matches(given):
		return file.Save(given)
	}
	c.logger.Warn(variable + " counts only at the first start, and this one differs from the installation's, so it is ignored")
	return nil
}

// offerSecret returns the hash that stands, which is another's if that controller was quicker.
func (c *controllerNode) offerSecret(secret installation.FirstSecret, given string, file datadir.SecretFile) (auth.SecretHash, error) {
	saved, err := file.Read()
	if err != nil {
		return nil, err
	}
	offered := cmp.Or(given, saved, auth.NewSecret())
	if err := auth.CheckSecret(offered); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	if err := file.Save(offered); err != nil {
		return nil, err
	}
	if err := secret.Offer(c.ctx, offered); err != nil {
		return nil, err
	}
	stored, err := secret.Hash(c.ctx)
	if err == nil && !stored.Matches(offered) {
		err = file.Save("")
	}
	return stored, err
}
