//! Reads the nodes and wires of a picture, and where they are.

use roxmltree::{Document, Node};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Area {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

pub struct Wire {
    /// Such as `loop.Index > knock.InString`.
    pub name: String,
    /// Close together along its whole length.
    pub points: Vec<(f64, f64)>,
}

pub fn of_class<'d>(svg: &'d Document, class: &str) -> impl Iterator<Item = Node<'d, 'd>> {
    svg.descendants()
        .filter(move |each| each.attribute("class").is_some_and(|own| own.split(' ').any(|own| own == class)))
}

#[track_caller]
pub fn node<'d>(svg: &'d Document, id: &str) -> Node<'d, 'd> {
    of_class(svg, "node").find(|node| node.attribute("data-node") == Some(id)).expect("the node is drawn")
}

/// What is written in an element, without tooltips.
pub fn texts<'d>(element: Node<'d, 'd>) -> Vec<&'d str> {
    element.descendants().filter(|each| each.has_tag_name("text")).filter_map(|text| text.text()).collect()
}

pub fn tooltips<'d>(element: Node<'d, 'd>) -> Vec<&'d str> {
    element.descendants().filter(|each| each.has_tag_name("title")).filter_map(|title| title.text()).collect()
}

pub fn wire_names(svg: &Document) -> Vec<String> {
    of_class(svg, "wire").map(name).collect()
}

pub fn wires(svg: &Document) -> Vec<Wire> {
    of_class(svg, "wire").map(|wire| Wire { name: name(wire), points: trace(wire.attribute("d").unwrap()) }).collect()
}

fn name(wire: Node) -> String {
    let [from, output, to, input] =
        ["from", "from-pin", "to", "to-pin"].map(|end| wire.attribute(&*format!("data-{end}")).unwrap());
    format!("{from}.{output} > {to}.{input}")
}

/// Follows a path of absolute lines and Bézier curves.
fn trace(path: &str) -> Vec<(f64, f64)> {
    let mut points = Vec::new();
    for segment in path.split(['M', 'L', 'Q', 'C']).skip(1) {
        let numbers: Vec<f64> = segment.split(' ').map(|number| number.parse().unwrap()).collect();
        let controls: Vec<_> =
            points.last().copied().into_iter().chain(numbers.chunks(2).map(|pair| (pair[0], pair[1]))).collect();
        let (first, last) = (controls[0], controls[controls.len() - 1]);
        let steps = (f64::hypot(last.0 - first.0, last.1 - first.1) / 20.0).ceil().max(1.0);
        for along in (1..=steps as u32).map(|step| f64::from(step) / steps) {
            let mut between = controls.clone();
            while between.len() > 1 {
                between = between
                    .array_windows()
                    .map(|[a, b]| (a.0 + (b.0 - a.0) * along, a.1 + (b.1 - a.1) * along))
                    .collect();
            }
            points.push(between[0]);
        }
    }
    points
}

impl Area {
    pub fn of(rect: Node) -> Self {
        let [left, top, width, height] =
            ["x", "y", "width", "height"].map(|name| rect.attribute(name).unwrap().parse().unwrap());
        Area { left, top, right: left + width, bottom: top + height }
    }

    /// The outline of a node or a comment.
    pub fn body(group: Node) -> Self {
        Area::of(group.first_element_child().unwrap())
    }

    /// A node with its bubble and its problems.
    pub fn whole(node: Node) -> Self {
        let rects = node.descendants().filter(|each| each.has_tag_name("rect")).map(Area::of);
        rects.fold(Area::body(node), |all, each| Area {
            top: all.top.min(each.top),
            bottom: all.bottom.max(each.bottom),
            ..all
        })
    }

    pub fn meets(&self, other: &Area) -> bool {
        self.left < other.right && other.left < self.right && self.top < other.bottom && other.top < self.bottom
    }

    pub fn holds(&self, (x, y): (f64, f64)) -> bool {
        self.left < x && x < self.right && self.top < y && y < self.bottom
    }

    pub fn surrounds(&self, other: &Area) -> bool {
        self.holds((other.left, other.top)) && self.holds((other.right, other.bottom))
    }
}
