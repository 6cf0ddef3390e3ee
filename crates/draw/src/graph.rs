//! What is to be drawn.

/// The way that edges run between the outermost boxes. Inside a cluster they always run down.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Flow {
    #[default]
    Down,
    Right,
}

/// The colour of a box.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tone {
    #[default]
    Plain,
    Good,
    Bad,
    Busy,
    /// Dashed and grey, for what did not happen or is not shown.
    Faint,
    /// The three steps of a scale of cost.
    Mild,
    Warm,
    Hot,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Stroke {
    #[default]
    Plain,
    Bold,
    /// Bold, in the colour of a marked card.
    Marked,
    Dashed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Font {
    Title,
    Text,
    Note,
}

/// One line of a card. Text that is too wide is cut on display.
#[derive(Clone, Debug)]
pub struct Line {
    pub(crate) font: Font,
    pub(crate) text: String,
    pub(crate) link: Option<String>,
    pub(crate) aside: String,
    pub(crate) aside_link: Option<String>,
}

impl Line {
    fn new(font: Font, text: String) -> Self {
        Self { font, text, link: None, aside: String::new(), aside_link: None }
    }

    pub fn title(text: impl Into<String>) -> Self {
        Self::new(Font::Title, text.into())
    }

    pub fn text(text: impl Into<String>) -> Self {
        Self::new(Font::Text, text.into())
    }

    /// Small and quiet.
    pub fn note(text: impl Into<String>) -> Self {
        Self::new(Font::Note, text.into())
    }

    pub fn link(self, address: impl Into<Option<String>>) -> Self {
        Self { link: address.into(), ..self }
    }

    /// Adds a note at the right end of the line, such as a value or a control.
    pub fn aside(self, text: impl Into<String>, address: Option<String>) -> Self {
        Self { aside: text.into(), aside_link: address, ..self }
    }
}

/// The contents of a node, or the heading of a cluster.
#[derive(Clone, Debug, Default)]
pub struct Card {
    pub lines: Vec<Line>,
    pub tone: Tone,
    /// Tinted like a marked edge, unless it has a tone.
    pub marked: bool,
    pub tooltip: String,
    /// The SVG element's id, for links to it.
    pub id: String,
}

impl Card {
    pub fn new(lines: Vec<Line>) -> Self {
        Self { lines, ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub(crate) usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ClusterId(pub(crate) usize);

#[derive(Clone, Debug)]
pub(crate) struct Edge {
    pub from: NodeId,
    pub to: NodeId,
    pub stroke: Stroke,
}

/// A card and the index of the cluster that holds it.
#[derive(Clone, Debug)]
pub(crate) struct Member {
    pub card: Card,
    pub parent: usize,
}

/// The index of the unseen cluster that holds the whole graph.
pub(crate) const ROOT: usize = 0;

/// Nodes in nested clusters, and edges between nodes. Cycles and repeated edges are allowed.
#[derive(Clone, Debug)]
pub struct Graph {
    pub(crate) title: String,
    pub(crate) flow: Flow,
    /// A cluster comes after the one that holds it.
    pub(crate) clusters: Vec<Member>,
    pub(crate) nodes: Vec<Member>,
    pub(crate) edges: Vec<Edge>,
}

impl Graph {
    pub fn new(title: impl Into<String>, flow: Flow) -> Self {
        let root = Member { card: Card::default(), parent: ROOT };
        Self { title: title.into(), flow, clusters: vec![root], nodes: Vec::new(), edges: Vec::new() }
    }

    pub fn add_cluster(&mut self, parent: Option<ClusterId>, card: Card) -> ClusterId {
        self.clusters.push(Member { card, parent: parent.map_or(ROOT, |cluster| cluster.0) });
        ClusterId(self.clusters.len() - 1)
    }

    pub fn add_node(&mut self, parent: Option<ClusterId>, card: Card) -> NodeId {
        self.nodes.push(Member { card, parent: parent.map_or(ROOT, |cluster| cluster.0) });
        NodeId(self.nodes.len() - 1)
    }

    pub fn add_edge(&mut self, from: NodeId, to: NodeId, stroke: Stroke) {
        self.edges.push(Edge { from, to, stroke });
    }

    /// Whether edges run left to right between the members of this cluster.
    pub(crate) fn is_sideways(&self, cluster: usize) -> bool {
        cluster == ROOT && self.flow == Flow::Right
    }
}
