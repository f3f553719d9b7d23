package spawner.bridge.proxy;

import net.kyori.adventure.text.Component;

/** How an attempt to move a player ended. */
public sealed interface Outcome {
  Outcome ARRIVED = Plain.ARRIVED;

  /** The server could not be reached, or the connection broke. */
  Outcome UNREACHABLE = Plain.UNREACHABLE;

  /** The proxy did not try: the player has gone or is already connecting, or a plugin objected. */
  Outcome NOT_TRIED = Plain.NOT_TRIED;

  /** The outcomes that need no more words. */
  enum Plain implements Outcome {
    ARRIVED,
    UNREACHABLE,
    NOT_TRIED
  }

  /** The server turned the player away. */
  record Refused(Component reason) implements Outcome {}
}
