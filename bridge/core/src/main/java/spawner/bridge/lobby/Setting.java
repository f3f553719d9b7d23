package spawner.bridge.lobby;

import java.util.List;
import java.util.Optional;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/** A value in a YAML file. What is wrong with it is thrown as an {@link IllegalArgumentException} that begins with its line. */
record Setting(String name, Node node) {
  IllegalArgumentException mistake(String problem) {
    return new IllegalArgumentException((node.getStartMark().getLine() + 1) + ": " + name + " " + problem);
  }

  /** Refuses any other key. */
  Setting withKeys(String... known) {
    for (NodeTuple entry : entries()) {
      var key = new Setting(name, entry.getKeyNode());
      if (!List.of(known).contains(key.text())) {
        throw key.mistake("has no key \"" + key.text() + "\". It has " + String.join(", ", known));
      }
    }
    return this;
  }

  Optional<Setting> find(String key) {
    return entries().stream()
        .filter(entry -> entry.getKeyNode() instanceof ScalarNode own && own.getValue().equals(key))
        .map(NodeTuple::getValueNode)
        .filter(value -> !value.getTag().equals(Tag.NULL))
        .reduce((earlier, later) -> later)
        .map(value -> new Setting(key, value));
  }

  Setting get(String key) {
    return find(key).orElseThrow(() -> mistake("needs \"" + key + '"'));
  }

  /** A single value is a list of one. */
  List<Setting> items() {
    return node instanceof SequenceNode list ? list.getValue().stream().map(item -> new Setting(name, item)).toList() : List.of(this);
  }

  String text() {
    if (node instanceof ScalarNode scalar) {
      return scalar.getValue();
    }
    throw mistake("must be text. Put it in quotes");
  }

  int number(int least, int most) {
    if (text().matches("-?\\d{1,9}") && Integer.parseInt(text()) >= least && Integer.parseInt(text()) <= most) {
      return Integer.parseInt(text());
    }
    throw mistake("must be a whole number from " + least + " to " + most + ", not \"" + text() + '"');
  }

  private List<NodeTuple> entries() {
    if (node instanceof MappingNode mapping) {
      return mapping.getValue();
    }
    throw mistake("must have keys and values");
  }
}
