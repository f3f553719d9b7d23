package cli

import (
	"strconv"

	"github.com/spf13/pflag"
)

// optional adds a flag that leaves its target nil unless it is given, for a change to only some fields.
func optional[T any](flags *pflag.FlagSet, target **T, name, usage string, parse func(string) (T, error)) {
	flags.Func(name, usage, func(text string) error {
		value, err := parse(text)
		*target = &value
		return err
	})
}

func optionalBool(flags *pflag.FlagSet, target **bool, name, usage string) {
	flags.BoolFunc(name, usage, func(text string) error {
		value, err := strconv.ParseBool(text)
		*target = &value
		return err
	})
}

func parseText(text string) (string, error)   { return text, nil }
func parseFloat(text string) (float64, error) { return strconv.ParseFloat(text, 64) }
