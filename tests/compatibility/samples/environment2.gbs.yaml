display: {size: 160x120}
vars: {seed: 0, player: [one]}
steps:
  - launch: xlogo -geometry 40x40
  - wait_for_window: {class: xlogo}
  - agent_loop: {prompt: Press 1., actions: {one: "1"}, player: "${player}", settle: false, max_turns: 2, reward: "${frame}"}
