// Shows the controls of a table in Swing.
import java.nio.file.*;
import javax.swing.*;

public class Controls {
    public static void main(String[] arguments) throws Exception {
        JFrame frame = new JFrame("Controls");
        frame.setLayout(null);
        for (String line : Files.readAllLines(Path.of(arguments[0]))) {
            String[] row = line.split(",");
            boolean on = row[2].equals("1");
            JComponent control =
                row[0].equals("label") ? new JLabel(row[1])
                : row[0].equals("button") ? new JButton(row[1])
                : row[0].equals("checkbox") ? new JCheckBox(row[1], on)
                : new JRadioButton(row[1], on);
            control.setEnabled(row[3].equals("0"));
            control.setFocusable(false);
            control.setFont(control.getFont().deriveFont(Float.parseFloat(row[4])));
            control.setSize(control.getPreferredSize());
            control.setLocation(Integer.parseInt(row[5]), Integer.parseInt(row[6]));
            frame.add(control);
        }
        frame.setUndecorated(true);
        frame.setSize(1280, 720);
        frame.setVisible(true);
    }
}
